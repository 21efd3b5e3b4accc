"""Which entry point a Dockerfile or a compose file stands for."""

import json

import pytest
from cases import write_project

from depgap.static.discover import discover
from depgap.static.node.layout import layout_of
from depgap.tracer.ecosystems.containers import container_commands
from depgap.tracer.ecosystems.node.entry import Entries
from depgap.tracer.ecosystems.python.container_entry import from_container
from depgap.tracer.ecosystems.start_files import start_commands

IMAGE = "FROM base\nWORKDIR /srv\nCOPY . .\n"
SCRIPT = """#!/bin/sh
# It's the image's own set-up.
./wait-for-it.sh db:5432
cat <<EOF >&2
Don't start this as root.
EOF
(cd docs && make html)
python manage.py migrate
if [ "$#" -gt 0 ]; then
  exec gosu app "$@"
fi
cd site
exec uvicorn api:app --port "${HTTP_PORT:-9000}" --workers $(nproc) >> /var/log/api.log 2>&1
"""
COMPOSE = """services:
  worker: {build: ., command: python job.py}
  web: {build: ., command: python -m shop, ports: ["80:80"]}
"""


def python_entry(root, files):
    sources = dict.fromkeys(("requirements.txt", "job.py", "shop/__main__.py", "site/api.py"), "")
    project = discover(write_project(root, {**sources, "manage.py": "import django", "boot.sh": SCRIPT, **files}))[0]
    found = (from_container(command, project, {"uvicorn"}, None) for command in container_commands(project, root))
    return next(filter(None, found), None)


@pytest.mark.parametrize(
    ("dockerfile", "shown"),
    [
        (IMAGE + 'CMD ["python3", "-u", "/srv/job.py", "--fast"]', "python job.py --fast"),
        (IMAGE + 'ENTRYPOINT ["/sbin/tini", "--"]\nCMD ["uv", "run", "--no-sync", "job.py"]', "python job.py"),
        (IMAGE + "CMD ./wait-for db:5432 -t 9 -- poetry run python -m shop", "python -m shop"),
        (IMAGE + 'ENTRYPOINT ["./boot.sh"]\nCMD ["python", "job.py"]', "python job.py"),
        (IMAGE + 'CMD ["sh", "boot.sh"]', "cd site && uvicorn api:app --port 9000"),
        (IMAGE + "CMD python manage.py runserver 0.0.0.0:80", "python manage.py runserver --noreload"),
        (IMAGE + "CMD python job.py --config /etc/job.ini --port 80 --key $KEY", "python job.py --port 8000"),
        ("FROM base\nCOPY site/ /code\nWORKDIR /code\nCMD uvicorn api:app --reload", "cd site && uvicorn api:app"),
        (IMAGE + "FROM base\nCOPY --from=0 /srv/shop /opt/shop\nWORKDIR /opt\nCMD python -m shop", "python -m shop"),
        (IMAGE + "CMD gunicorn site.api:app", None),  # which only the image has
        (IMAGE + "CMD python generated.py", None),
        (IMAGE + "CMD python job.py && exec nginx", None),
        (IMAGE + "CMD python manage.py clearsessions", None),
        (IMAGE + "CMD python -m http.server", None),
        (IMAGE + "CMD bash -c", None),
    ],
)
def test_python_command(tmp_path, dockerfile, shown):
    entry = python_entry(tmp_path, {"Dockerfile": dockerfile})
    assert (entry and entry.shown) == shown


def test_the_service_with_a_port_comes_first(tmp_path):
    entry = python_entry(tmp_path, {"Dockerfile": IMAGE + "CMD python job.py", "compose.yaml": COMPOSE})
    assert (entry.shown, entry.reason) == ("python -m shop", "the command of web in compose.yaml")


def test_a_script_for_the_image_is_only_read(tmp_path):
    files = {"requirements.txt": "", "start.sh": "nginx", "Dockerfile": IMAGE + "CMD ./start.sh"}
    assert list(start_commands(discover(write_project(tmp_path, files))[0])) == []


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ('["dumb-init", "node", "--max-old-space-size=99", "/srv/web.js", "go"]', "node web.js go"),
        ("npm run migrate && npm run serve", "node web.js"),
        ("npm run dev", "node cli.js"),
        ("node server.js", "node cli.js"),
        ("nginx", "node cli.js"),
    ],
)
def test_node_command(tmp_path, command, shown):
    manifest = {"bin": {"admin": "cli.js"}, "scripts": {"serve": "node web.js", "dev": "vite"}}
    files = {"package.json": json.dumps(manifest), "cli.js": "", "web.js": "", "Dockerfile": f"{IMAGE}CMD {command}"}
    project = discover(write_project(tmp_path, files))[0]
    chosen, warnings = Entries(layout_of(project), (), False, container_commands(project, tmp_path)).choose_in(tmp_path)
    assert (chosen.entry.shown.replace(" --max-old-space-size=99", ""), warnings) == (shown, [])


def test_code_for_a_browser_is_only_built(tmp_path):
    files = {
        "package.json": json.dumps({"scripts": {"build": "esbuild src/index.js --bundle --outdir=public"}}),
        "src/index.js": "document.querySelector('p').remove()",
    }
    chosen, _ = Entries(layout_of(discover(write_project(tmp_path, files))[0]), ()).choose_in(tmp_path)
    assert chosen.start.front_end
