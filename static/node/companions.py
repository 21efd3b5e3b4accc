"""What goes with well-known packages, for when no lock file says so. Written from their documentation."""

from typing import NamedTuple

from depgap.static.node.tools import rows

# Needed beside the package: its peers, and what it loads from the project without declaring it.
PEERS = rows("""
    next: react react-dom; gatsby: react react-dom; react-scripts: react react-dom; react-dom: react
    react-native: react; expo: react react-native; react-router-dom: react react-dom; react-router: react
    @docusaurus/core: react react-dom @mdx-js/react; @remix-run/react: react react-dom; nuxt: vue vue-router
    styled-components: react react-dom react-is; recharts: react react-dom react-is; antd: react react-dom
    @mui/material: react react-dom @emotion/react @emotion/styled; @mui/icons-material: @mui/material
    @chakra-ui/react: react react-dom @emotion/react @emotion/styled framer-motion; @emotion/styled: @emotion/react
    @mantine/core: @mantine/hooks; bootstrap: @popperjs/core popper.js jquery; react-bootstrap: bootstrap react-dom
    react-chartjs-2: chart.js; vue-chartjs: chart.js; ng2-charts: chart.js; react-apexcharts: apexcharts
    react-leaflet: leaflet; @react-three/fiber: three; react-redux: redux; @monaco-editor/react: monaco-editor
    @stripe/react-stripe-js: @stripe/stripe-js; @fortawesome/react-fontawesome: @fortawesome/fontawesome-svg-core
    @hookform/resolvers: react-hook-form; use-sync-external-store: react; @tiptap/react: @tiptap/pm @tiptap/core
    @react-navigation/native: react-native-screens react-native-safe-area-context
    expo-router: react-native-screens react-native-safe-area-context react-native-gesture-handler
    react-native-reanimated: react-native-worklets; @react-native/babel-preset: @babel/runtime
    @react-navigation/stack: react-native-gesture-handler; @react-navigation/drawer: react-native-reanimated
    @apollo/server: graphql; apollo-server: graphql; apollo-server-express: graphql express; graphql-yoga: graphql
    @apollo/client: graphql rxjs; express-graphql: graphql; type-graphql: graphql reflect-metadata
    @nestjs/core: @nestjs/common reflect-metadata rxjs @nestjs/platform-express; @nestjs/typeorm: typeorm
    @nestjs/common: reflect-metadata rxjs; @nestjs/mongoose: mongoose; @nestjs/passport: passport
    @nestjs/graphql: graphql; @nestjs/apollo: @apollo/server; @nestjs/bull: bull; @nestjs/bullmq: bullmq
    @nestjs/axios: axios; @nestjs/cache-manager: cache-manager; @nestjs/sequelize: sequelize sequelize-typescript
    @angular/core: rxjs zone.js tslib @angular/compiler @angular/common @angular/platform-browser
    @angular/material: @angular/cdk @angular/forms @angular/animations; @angular/cli: @angular/compiler-cli
    connect-redis: express-session; connect-mongo: express-session mongodb; express-rate-limit: express
    swagger-ui-express: express; winston-daily-rotate-file: winston; @socket.io/redis-adapter: socket.io-adapter
    multer-s3: @aws-sdk/client-s3; @aws-sdk/lib-storage: @aws-sdk/client-s3; multer-storage-cloudinary: cloudinary
    @aws-sdk/lib-dynamodb: @aws-sdk/client-dynamodb; firebase-functions: firebase-admin; @prisma/client: prisma
    langchain: @langchain/core; @langchain/openai: @langchain/core; ai: zod; @modelcontextprotocol/sdk: zod
    ts-node: typescript; ts-node-dev: typescript ts-node; ts-jest: typescript jest; ts-loader: typescript
    typescript-eslint: typescript eslint; @typescript-eslint/eslint-plugin: @typescript-eslint/parser typescript
    webpack: webpack-cli; webpack-dev-server: webpack webpack-cli; babel-loader: @babel/core; babel-jest: @babel/core
    @babel/cli: @babel/core; @babel/node: @babel/core; @babel/register: @babel/core; @swc/cli: @swc/core
    @babel/plugin-transform-runtime: @babel/runtime @babel/runtime-corejs3; less-loader: less
    postcss-loader: postcss; autoprefixer: postcss; postcss-cli: postcss; eslint-plugin-prettier: prettier
    @sveltejs/kit: svelte vite @sveltejs/vite-plugin-svelte; @testing-library/react: @testing-library/dom react-dom
    karma-jasmine: jasmine-core; astro: @astrojs/check
    @react-router/dev: @react-router/node isbot; @remix-run/dev: @remix-run/node isbot
    @astrojs/react: react react-dom; @vitejs/plugin-react: vite; @vitejs/plugin-vue: vite vue
""")

_SQL = "pg pg-native pg-hstore pg-query-stream mysql mysql2 mariadb sqlite3 better-sqlite3 tedious mssql oracledb"
_VIEWS = "ejs pug handlebars hbs mustache nunjucks eta liquidjs twig"
_TYPESCRIPT = "ts-node sucrase esbuild-register @babel/register @swc/register"
# Loaded when present, or when a setting asks for them.
BACKENDS = rows(f"""
    sequelize: {_SQL}; knex: {_SQL}; typeorm: {_SQL} mongodb redis ioredis sql.js reflect-metadata
    drizzle-orm: {_SQL} postgres @libsql/client; @strapi/strapi: {_SQL}; sqlite: sqlite3; pg: pg-native
    express: {_VIEWS} jade; consolidate: {_VIEWS}; koa-views: {_VIEWS}; @nestjs-modules/mailer: {_VIEWS} nodemailer
    ws: bufferutil utf-8-validate; socket.io: bufferutil utf-8-validate; node-fetch: encoding; debug: supports-color
    discord.js: bufferutil utf-8-validate zlib-sync; jsdom: canvas; pdfjs-dist: canvas; chokidar: fsevents
    @discordjs/voice: @discordjs/opus opusscript sodium sodium-native libsodium-wrappers tweetnacl ffmpeg-static
    mongodb: kerberos snappy saslprep aws4 mongodb-client-encryption @mongodb-js/zstd socks; pino: pino-pretty
    mongoose: kerberos snappy saslprep aws4; fastify: pino-pretty; next: sharp sass critters; astro: sharp
    @nestjs/common: class-validator class-transformer; @nestjs/swagger: swagger-ui-express class-transformer
    @nestjs/core: @nestjs/microservices @nestjs/websockets @nestjs/platform-socket.io; config: js-yaml yaml toml
    puppeteer-extra: puppeteer puppeteer-core; playwright-extra: playwright; vite: terser lightningcss
    expo: react-dom react-native-web; vitest: jsdom happy-dom; @babel/preset-env: core-js
    jest: babel-jest jest-environment-jsdom ts-node; webpack: webpack-dev-server {_TYPESCRIPT}; gulp: {_TYPESCRIPT}
    webpack-cli: {_TYPESCRIPT}
    @angular/platform-browser: @angular/animations; eslint: jiti
""")

# What projects often import by luck, because a package that they declare installs it.
BRINGS = rows("""
    express: body-parser cookie debug qs serve-static send http-errors on-finished; mongoose: mongodb; debug: ms
    axios: form-data; jsonwebtoken: ms; bull: ioredis; bullmq: ioredis; react-router-dom: react-router
    @reduxjs/toolkit: redux immer; socket.io: cors; puppeteer: puppeteer-core; next: styled-jsx postcss
    react-scripts: eslint eslint-config-react-app jest webpack postcss tailwindcss; nuxt: vue vue-router vite h3
    expo: babel-preset-expo; jest: babel-jest jest-environment-node jest-circus @jest/globals; vite: postcss
""")

# Packages with these prefixes are loaded without being named, by any of these.
LOADED_BY_PREFIX = rows("""
    grunt-: load-grunt-tasks load-grunt-config jit-grunt matchdep; gulp-: gulp-load-plugins
    karma-: karma @angular/cli; @docusaurus/: @docusaurus/core;
    eslint-import-resolver-: eslint-plugin-import eslint-plugin-import-x eslint
    hexo-: hexo; ember-: ember-cli; @ember/: ember-cli; @vue/cli-plugin-: @vue/cli-service; expo-: expo
    vue-cli-plugin-: @vue/cli-service; @parcel/: parcel; parcel-plugin-: parcel-bundler parcel; @vitest/: vitest
    @strapi/: @strapi/strapi; @capacitor/: @capacitor/core @capacitor/cli; @size-limit/: size-limit
    cordova-: cordova; @wdio/: @wdio/cli; sails-: sails; @swc/helpers: @swc/core; @iconify-json/: unplugin-icons unocss
    @react-native-community/cli: react-native; @react-native/: react-native; @graphql-codegen/: @graphql-codegen/cli
    @nx/: nx; @nrwl/: nx; @stryker-mutator/: @stryker-mutator/core; @react-email/: react-email
    @expo/: expo
""")


class PickedUp(NamedTuple):
    """Packages that may be loaded with no import and no setting, when one of the hosts is in use."""

    hosts: str
    names: str  # globs
    reason: str  # follows the host's name in a finding


PICKED_UP = [
    PickedUp(
        "react-native expo", "*react-native* @react-navigation/*", "links native modules and their peers by itself"
    ),
    PickedUp("@capacitor/core @capacitor/cli", "*capacitor* cordova-plugin-*", "links every installed native plug-in"),
    PickedUp("@nativescript/core nativescript", "*nativescript*", "links every installed native plug-in"),
    PickedUp("homebridge", "homebridge-* @*/homebridge-*", "loads installed packages with its prefix and keyword"),
    PickedUp("node-red", "*node-red-* @node-red/*", "loads installed packages that have a node-red section"),
    PickedUp("n8n", "n8n-nodes-* @*/n8n-nodes-*", "loads community nodes by their prefix"),
    PickedUp("yo yeoman-environment", "generator-* @*/generator-*", "looks generators up by their prefix"),
    PickedUp("hubot", "hubot-*", "loads adapters by their short names"),
    PickedUp("verdaccio", "verdaccio-*", "loads plug-ins by their short names"),
    PickedUp("egg", "egg-*", "loads plug-ins by their short names"),
    PickedUp("directus", "*directus-extension-* @directus-labs/*", "loads the extensions among the dependencies"),
    PickedUp("@strapi/strapi strapi", "*strapi-*", "loads the plug-ins and providers among the dependencies"),
    PickedUp("vuepress", "vuepress-* @vuepress/*", "loads plug-ins and themes by their short names"),
    PickedUp("gitbook-cli honkit", "gitbook-plugin-* honkit-plugin-*", "loads plug-ins by their short names"),
    PickedUp("@slidev/cli", "*slidev-* @slidev/theme-*", "loads the themes and add-ons that the slides name"),
    PickedUp("metalsmith", "metalsmith-* @metalsmith/* jstransformer-*", "loads transformers by a file's suffix"),
    PickedUp("pug jade", "jstransformer-*", "loads a filter that a template names"),
    PickedUp(
        "loopback loopback-datasource-juggler @loopback/repository",
        "loopback-connector-*",
        "loads connectors by their short names",
    ),
    PickedUp("db-migrate", "db-migrate-*", "loads the driver that its settings name"),
    PickedUp("keyv", "@keyv/*", "loads the store that a URL's scheme names"),
    PickedUp("@mikro-orm/core", "@mikro-orm/*", "loads its driver and extensions when they are installed"),
    PickedUp("@nestjs/cli", "source-map-support", "preloads it when it is installed, up to version 10"),
    PickedUp(
        "@vue/cli-service @vue/cli-plugin-babel nuxt @babel/preset-env",
        "core-js regenerator-runtime",
        "writes imports of its polyfills into the compiled code",
    ),
    PickedUp("v-charts", "echarts", "has it as a peer"),
    PickedUp("react-map-gl", "mapbox-gl maplibre-gl", "has it as a peer"),
    PickedUp("react-day-picker", "date-fns", "has it as a peer, up to version 8"),
    PickedUp("@mui/x-date-pickers", "dayjs date-fns luxon moment", "loads it through a date adapter"),
    PickedUp("ag-grid-react ag-grid-angular ag-grid-vue", "ag-grid-community", "has it as a peer in some versions"),
    PickedUp("wagmi", "viem @tanstack/react-query", "has it as a peer"),
    PickedUp("@supabase/ssr @supabase/auth-helpers-nextjs", "@supabase/supabase-js", "has it as a peer"),
    PickedUp("next-auth @auth/core", "nodemailer", "loads it for its e-mail provider"),
    PickedUp("resumable-stream", "redis ioredis", "imports a Redis client without declaring it"),
    PickedUp(
        "@nuxt/icon @nuxt/ui astro-icon @iconify/tailwind @iconify/tailwind4",
        "@iconify-json/* @iconify/json",
        "loads the icon sets that a page names",
    ),
]

# A file of this kind needs its compiler, or the library that the compiler's output imports.
COMPILED_WITH = rows("""
    .ts: typescript @types/node; .mts: typescript @types/node; .cts: typescript @types/node; .coffee: coffeescript
    .tsx: typescript @types/node react preact solid-js; .jsx: react preact solid-js; .svelte: svelte; .astro: astro
    .vue: vue vue-template-compiler @vue/compiler-sfc; .less: less; .styl: stylus; .prisma: prisma @prisma/client
    .scss: sass sass-embedded node-sass; .sass: sass sass-embedded node-sass
""")
