// For the versions of Node that run import hooks only on a thread of their own.
import hook from "./hook.cjs";

export async function resolve(request, context, next) {
  const asked = { parentURL: context.parentURL };
  try {
    return hook.noteImport(request, asked, await next(request, context));
  } catch (error) {
    throw hook.noteFailedImport(request, asked, error);
  }
}
