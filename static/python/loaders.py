"""What libraries load without the project importing it. Data only, with a reason in each row.

A pattern that is tried on every file starts with a literal, which the engine finds many times faster than `\\b`.
"""

from typing import NamedTuple


class Unpickler(NamedTuple):
    module: str  # a file that imports it...
    call: str  # ...and matches this pattern rebuilds saved objects, which imports the modules of their classes
    reason: str


class Plugin(NamedTuple):
    hosts: str  # a pattern of the packages that load it; empty where it needs none
    names: str  # a pattern of package names
    reason: str


class Feature(NamedTuple):
    text: str  # a pattern in source or in a script
    hosts: tuple[str, ...]  # one of these is present
    packages: tuple[str, ...]  # any of these that is declared is in use
    reason: str


_LOAD = r"\b(?:loads?|Unpickler)\("
UNPICKLERS = (
    Unpickler("pickle", _LOAD, "a pickle names the module of each class in it"),
    Unpickler("_pickle", _LOAD, "pickle's C half"),
    Unpickler("cPickle", _LOAD, "pickle's C half in Python 2"),
    Unpickler("cloudpickle", _LOAD, "it reads with pickle"),
    Unpickler("dill", r"\b(?:loads?|load_session|load_module|Unpickler)\(", "it extends pickle"),
    Unpickler("joblib", _LOAD, "it reads with pickle"),
    Unpickler("shelve", r"\b(?:open|DbfilenameShelf|Shelf)\(", "a shelf's values are pickles"),
    Unpickler("jsonpickle", r"\b(?:decode|loads)\(", "its JSON names the module of each class"),
    Unpickler("skops", _LOAD, "its archive names the module of each class"),
    Unpickler("torch", r"\btorch\.load\((?![^\n]*weights_only\s*=\s*True)", "a checkpoint is a pickle"),
    Unpickler("torch", r"\bhub\.load\(", "it runs a repository's hubconf.py"),
    Unpickler("", r"read_pickle\(", "pandas reads a pickle"),
    Unpickler("", r"allow_pickle\s*=\s*True", "numpy reads object arrays as pickles"),
    Unpickler("", r"trust_remote_code\s*=\s*True", "a model's repository brings code with imports of its own"),
    Unpickler("", r"load_from_checkpoint\(", "Lightning reads a checkpoint with torch.load"),
    Unpickler("yaml", r"\bunsafe_load(?:_all)?\(|\bUnsafeLoader\b", "python/object tags import modules"),
    Unpickler("mlflow", r"\bload_model\(", "it imports the library that the model was saved from"),
    Unpickler("bentoml", r"\b(?:load_model|to_runner)\(", "it imports the library that the model was saved from"),
    Unpickler("pycaret", r"\bload_model\(", "it reads with joblib"),
    Unpickler("fastai", r"\bload_learner\(", "an exported learner is a pickle"),
)

# Patterns of the packages that no saved object comes from.
NEVER_PICKLED = (
    (r"(?:pytest|flake8|sphinx|mkdocs|types)(?:-.*)?|coverage|tox|nox", "test, lint and documentation tools"),
    (r"black|ruff|isort|mypy|pylint|pyright|pre-commit|bandit|twine|build|wheel|pip", "tools that are run as commands"),
    (r"gunicorn|uvicorn|hypercorn|daphne|waitress|uwsgi|whitenoise|websockets", "servers hold sockets, not data"),
    (r"(?:flask|fastapi|streamlit)(?:-.*)?|gradio|python-multipart|aiofiles", "web frameworks hold no saved state"),
    (r"psycopg.*|pymysql|mysqlclient|asyncpg|redis|alembic", "database clients hold connections"),
    (r"openai|anthropic|groq|boto3|httpx|aiohttp|selenium|playwright", "clients of services hold connections"),
    (r"python-dotenv|passlib|bcrypt|python-jose|pyjwt|tqdm|colorama|tabulate", "their results are plain values"),
)

# Calls that load whatever is installed under an entry-point group.
ENTRY_POINT_CALLS = (
    (r"entry_points\(", "importlib.metadata and pkg_resources"),
    (r"load_setuptools_entrypoints\(", "pluggy"),
    (r"stevedore\b", "its managers each take a group"),
    (r"iter_modules\(\)", "pkgutil then lists every installed module"),
)

# A name with one of these words, beside the name of a package in use, is taken for that package's plug-in.
PLUGIN_WORDS = frozenset(
    {"plugin", "plugins", "provider", "providers", "backend", "driver", "dialect", "addon", "addons", "codec"}
)

PLUGINS = (
    Plugin("", r"pip-system-certs|python-certifi-win32|certifi-system-store", "a .pth file patches the certificates"),
    Plugin("", r"pretty-errors|better-exceptions|hunter|manhole|autowrapt", "a .pth file installs its hook"),
    Plugin("", r"future-fstrings|future-annotations|future-typing", "a .pth file registers a source encoding"),
    Plugin("", r"coverage-enable-subprocess|pdbpp|sitecustomize.*", "it starts with the interpreter"),
    Plugin(
        "",
        r"audioop-lts|legacy-cgi|pyasyncore|pyasynchat|standard-(?:aifc|cgi|chunk|imghdr|sndhdr|sunau|telnetlib|xdrlib)",
        "it restores a module that Python dropped, which packages import without declaring it",
    ),
    Plugin(
        r"coreapi|djangorestframework-simplejwt|docxcompose|drf-yasg|face-recognition.*|imageio-ffmpeg|librosa"
        r"|openai-clip|pandas-ta|pyfiglet|razorpay|tensorflow-hub|undetected-chromedriver|webrtcvad",
        r"setuptools",
        "some of its releases import pkg_resources or distutils without declaring it",
    ),
    Plugin(
        "langchain",
        r"langchain-(?:azure-ai|cohere|deepseek|fireworks|google-vertexai|huggingface|ibm|mistralai|together|xai)",
        "init_chat_model imports the provider that a model's name selects",
    ),
    Plugin(
        "",
        r"pyinstaller|auto-py-to-exe|nuitka|cx-freeze|py2exe|py2app|pyarmor|briefcase|buildozer",
        "a bundler is run by hand, and has to be installed beside the packages that it bundles",
    ),
    Plugin("pyinstaller", r"pefile|macholib", "it requires them on Windows and macOS"),
    Plugin("apprise", r"paho-mqtt|gntp|pgpy|cryptography|slixmpp", "the scheme of a notification URL selects it"),
    Plugin("yt-dlp", r"yt-dlp-.+|.*ytdlp.*|curl-cffi", "it scans yt_dlp_plugins and tries its optional imports"),
    Plugin("hydra-core", r"hydra-.+", "it scans the hydra_plugins namespace"),
    Plugin("ckan", r"ckanext-.+", "entry points in ckan.plugins"),
    Plugin("llm", r"llm-.+", "entry points in llm"),
    Plugin("sqlalchemy", r"sqlalchemy-(?!utils).+|pyhive|trino", "entry points in sqlalchemy.dialects"),
    Plugin("fsspec", r".+fs|huggingface-hub", "entry points in fsspec.specs"),
    Plugin("xarray", r"rioxarray|xarray-.+|pydap", "entry points in xarray.backends"),
    Plugin("markdown", r"pymdown-extensions|markdown-.+|mdx-.+", "entry points in markdown.extensions"),
    Plugin("pygments", r"pygments-.+|.+-pygments|.+-lexers?", "entry points in pygments.lexers and pygments.styles"),
    Plugin("spacy", r"spacy-.+|[a-z]{2}-(?:core|ent|dep)-.+", "entry points in spacy_factories and spacy_models"),
    Plugin("keyring", r"keyring-.+|.+-keyring", "entry points in keyring.backends"),
    Plugin("imageio", r"imageio-.+|av|tifffile", "the suffix of a file selects it"),
    Plugin("pydicom", r"pylibjpeg.*|python-gdcm|pyjpegls", "the transfer syntax of a file selects it"),
    Plugin("networkx", r"nx-.+", "entry points in networkx.backends"),
    Plugin("jax", r"jax-.+-(?:plugin|pjrt)|jax-metal|libtpu", "it scans the jax_plugins namespace"),
    Plugin("tensorflow", r"tensorflow-(?:metal|directml-plugin)", "it scans the tensorflow-plugins folder"),
    Plugin("huggingface-hub", r"hf-(?:xet|transfer)", "it downloads through them when they are installed"),
    Plugin("napari", r"napari-.+", "entry points in napari.manifest"),
    Plugin("intake", r"intake-.+", "entry points in intake.drivers"),
    Plugin("pelican", r"pelican-.+", "it scans the pelican.plugins namespace"),
    Plugin("snakemake", r"snakemake-.+", "it scans the installed modules for its prefix"),
    Plugin("opentelemetry-(?:distro|instrumentation)", r"opentelemetry-.+", "entry points in opentelemetry_*"),
)

FEATURES = (
    Feature(
        r"\.websocket\(|websocket_route\(|WebSocketRoute\(|WebsocketConsumer\b",
        ("uvicorn",),
        ("websockets", "wsproto"),
        "uvicorn refuses a WebSocket request without one of them",
    ),
    Feature(r"runserver_plus\b", ("django-extensions",), ("werkzeug",), "the command refuses to start without it"),
    Feature(r"graph_models\b", ("django-extensions",), ("pydot", "pydotplus", "pygraphviz"), "it draws with them"),
    Feature(r"shell_plus\b", ("django-extensions",), ("ipython", "bpython", "ptpython"), "it starts the best shell"),
    Feature(r"_pb2\b", (), ("protobuf",), "generated modules import it, and are often not in the repository"),
    Feature(r"_pb2_grpc\b", (), ("grpcio",), "generated modules import it, and are often not in the repository"),
)

# Text that shows that a file starts commands.
RUNS_COMMANDS = (
    ("subprocess", "the standard library, with asyncio's create_subprocess calls"),
    ("os.system", "the standard library"),
    ("os.popen", "the standard library"),
    ("os.exec", "the standard library"),
    ("from invoke", "Context.run and sudo"),
    ("import invoke", "Context.run and sudo"),
    ("fabric", "Connection.run, local and sudo"),
    ("import nox", "Session.run"),
    ("from duty", "Context.run"),
    ("paver", "sh"),
    ("pexpect", "spawn and run"),
    ("plumbum", "local[...]"),
    ("def task_", "doit runs the strings among a task's actions"),
    ("bash_command", "Airflow's BashOperator"),
)
