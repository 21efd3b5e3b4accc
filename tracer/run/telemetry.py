"""The variables that keep tools and libraries from reporting an audit to their makers."""

# The variable, its value, and what reads it.
_SWITCHES = (
    ("DO_NOT_TRACK", "1", "a convention that Turborepo, Bun, Scarf and Hugging Face's libraries follow"),
    ("NEXT_TELEMETRY_DISABLED", "1", "Next.js reports each build"),
    ("NUXT_TELEMETRY_DISABLED", "1", "Nuxt reports each command, and first asks whether it may"),
    ("GATSBY_TELEMETRY_DISABLED", "1", "Gatsby reports each command"),
    ("ASTRO_TELEMETRY_DISABLED", "1", "Astro reports each command"),
    ("NG_CLI_ANALYTICS", "false", "Angular's CLI reports each command, and first asks whether it may"),
    ("TURBO_TELEMETRY_DISABLED", "1", "Turborepo reports each run"),
    ("CHECKPOINT_DISABLE", "1", "Prisma's CLI reports each command, with its check for updates"),
    ("STORYBOOK_DISABLE_TELEMETRY", "1", "Storybook reports each build"),
    ("SCARF_ANALYTICS", "false", "@scarf/scarf reports each install of a package that depends on it"),
    ("SCARF_NO_ANALYTICS", "true", "the Python packages that use Scarf report each import"),
    ("YARN_ENABLE_TELEMETRY", "0", "Yarn 2 and later report once a week, and each room is a new machine"),
    ("WRANGLER_SEND_METRICS", "false", "Wrangler reports each command"),
    ("EXPO_NO_TELEMETRY", "1", "Expo's CLI reports each command"),
    ("STRAPI_TELEMETRY_DISABLED", "true", "Strapi reports each build and start"),
    ("STREAMLIT_BROWSER_GATHER_USAGE_STATS", "false", "Streamlit reports each page"),
    ("GRADIO_ANALYTICS_ENABLED", "False", "Gradio reports each launch"),
    ("HF_HUB_DISABLE_TELEMETRY", "1", "Hugging Face's libraries report which of their parts are used"),
    ("ANONYMIZED_TELEMETRY", "False", "Chroma and Browser Use report each start"),
    ("QUARKUS_ANALYTICS_DISABLED", "true", "Quarkus reports each build, and first asks whether it may"),
)
NO_TELEMETRY = {name: value for name, value, _ in _SWITCHES}
