"""npm packages that must agree in version. Written from their documentation and peer ranges."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

# Each row is published under one version, and its members break or refuse to install beside another.
SAME_VERSION = (
    "react react-dom react-test-renderer",
    "@angular/core @angular/common @angular/compiler @angular/compiler-cli @angular/forms @angular/router"
    " @angular/animations @angular/platform-* @angular/elements @angular/localize @angular/service-worker"
    " @angular/upgrade",
    "@angular/cdk @angular/material @angular/material-*-adapter @angular/google-maps @angular/youtube-player",
    "vue @vue/compiler-sfc @vue/compiler-dom @vue/server-renderer @vue/reactivity @vue/shared vue-template-compiler",
    "next @next/env @next/mdx @next/bundle-analyzer @next/third-parties eslint-config-next",
    "prisma @prisma/client @prisma/adapter-*",
    "react-router react-router-dom @react-router/*",
    "@remix-run/react @remix-run/node @remix-run/serve @remix-run/express @remix-run/dev",
    "@trpc/server @trpc/client @trpc/react-query @trpc/next",
    "@sentry/node @sentry/browser @sentry/react @sentry/core @sentry/nextjs @sentry/vue @sentry/profiling-node",
    "vitest @vitest/ui @vitest/coverage-* @vitest/browser",
    "playwright playwright-core @playwright/test",
    "@typescript-eslint/parser @typescript-eslint/eslint-plugin typescript-eslint",
)
# Each row shares a major version, and its members release the rest at their own pace.
SAME_MAJOR = (
    "@nestjs/core @nestjs/common @nestjs/platform-* @nestjs/microservices @nestjs/websockets @nestjs/testing"
    " @nestjs/jwt @nestjs/passport @nestjs/typeorm @nestjs/mongoose @nestjs/sequelize @nestjs/cqrs @nestjs/terminus",
    "@angular/core @angular/cdk @angular/material @angular/cli @angular/ssr @angular/build"
    " @angular-devkit/build-angular @ngrx/*",
    "react react-dom react-is @types/react @types/react-dom",
    "@mui/material @mui/icons-material @mui/system",
    "@tanstack/react-query @tanstack/react-query-devtools @tanstack/query-core",
    "@babel/core @babel/cli @babel/register @babel/runtime @babel/preset-env @babel/preset-react"
    " @babel/preset-typescript",
    "jest babel-jest jest-environment-jsdom jest-environment-node @jest/globals",
    "socket.io socket.io-client",
)


def relative_of(name: str, rows: Iterable[str], present: Iterable[str]) -> str | None:
    """The first of `present` that shares a row with the package."""
    patterns = [pattern for row in rows if _matches(name, row.split()) for pattern in row.split()]
    return next((other for other in present if other != name and _matches(other, patterns)), None)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
