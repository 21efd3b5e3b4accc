"""The routes that are read from files, where a server has no router to ask."""

from cases import write_project

from depgap.static.discover import discover, read
from depgap.tracer.ecosystems.node.routes import find_routes


def test_the_routes_of_next_are_its_files(tmp_path):
    files = {
        "package.json": '{"dependencies": {"next": "15"}}',
        "app/page.tsx": "",
        "app/(shop)/items/[id]/page.tsx": "",
        "app/_parts/page.tsx": "",
        "app/api/orders/route.ts": "export async function POST(request) { const { item } = await request.json(); }",
        "pages/_app.js": "",
        "pages/docs/[...slug].js": "",
    }
    [project] = discover(write_project(tmp_path, files))
    routes = {str(route): route for route in find_routes([], read(project))}
    assert routes.keys() == {"GET /", "GET /items/{id}", "POST /api/orders", "GET /docs/{slug}"}
    assert routes["POST /api/orders"].body["properties"].keys() == {"item"}
