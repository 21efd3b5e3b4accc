"""What common tools are called on the command line, and what they do. Written from their documentation."""


def rows(text: str) -> dict[str, tuple[str, ...]]:
    """Rows of `key: words`, parted by a semicolon or a line's end."""
    pairs = (row.partition(":") for row in text.replace(";", "\n").split("\n") if row.strip())
    return {key.strip(): tuple(words.split()) for key, _, words in pairs}


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A command and the packages that provide it, the usual one first.
PROVIDERS = {
    **{
        name: (name,)
        for name in words("""
            astro ava browserify c8 concurrently cross-env cypress electron electron-builder env-cmd esbuild eslint
            forever http-server husky jasmine jest json-server karma knex knip lerna lint-staged live-server
            microbundle mkdirp mocha next nodemon nuxt nx nyc oxlint parcel patch-package pm2 prettier prisma
            react-scripts rimraf rollup semantic-release serve shx standard stylelint svelte-check tailwindcss tap tape
            terser ts-node ts-node-dev tsc-alias tsdown tslint tsup tsx turbo typedoc typeorm unbuild vite vitepress
            vitest vue-tsc wait-on webpack webpack-dev-server wrangler xo
        """)
    },
    **rows("""
        tsc: typescript; tsserver: typescript; ng: @angular/cli; nest: @nestjs/cli; vue-cli-service: @vue/cli-service
        babel: @babel/cli babel-cli; babel-node: @babel/node babel-cli; swc: @swc/cli; ncc: @vercel/ncc @zeit/ncc
        run-s: npm-run-all npm-run-all2; run-p: npm-run-all npm-run-all2; npm-run-all: npm-run-all npm-run-all2
        playwright: @playwright/test playwright; biome: @biomejs/biome; changeset: @changesets/cli
        commitlint: @commitlint/cli commitlint; postcss: postcss-cli; lessc: less; sass: sass sass-embedded
        uglifyjs: uglify-js uglify-es; cleancss: clean-css-cli; gulp: gulp gulp-cli; grunt: grunt grunt-cli
        sequelize: sequelize-cli; svelte-kit: @sveltejs/kit; svelte-package: @sveltejs/package; _mocha: mocha
        docusaurus: @docusaurus/core; eleventy: @11ty/eleventy; craco: @craco/craco; remix: @remix-run/dev
        remix-serve: @remix-run/serve; react-router: @react-router/dev; react-router-serve: @react-router/serve
        pm2-runtime: pm2; tsnd: ts-node-dev; ts-node-esm: ts-node; cross-env-shell: cross-env; nuxi: nuxt nuxi
        attw: @arethetypeswrong/cli; api-extractor: @microsoft/api-extractor; vsce: @vscode/vsce vsce
        graphql-codegen: @graphql-codegen/cli; sls: serverless; cdk: aws-cdk; ncu: npm-check-updates
        electron-forge: @electron-forge/cli; tauri: @tauri-apps/cli; cap: @capacitor/cli; coffee: coffeescript
        flow: flow-bin; cz: commitizen; git-cz: commitizen git-cz; tsgo: @typescript/native-preview
        rsbuild: @rsbuild/core; rspack: @rspack/cli; wdio: @wdio/cli; cucumber-js: @cucumber/cucumber
    """),
}

# They run the command that follows their own options.
WRAPPERS = words("cross-env cross-env-shell env env-cmd dotenv dotenvx c8 nyc exec time sudo nohup xvfb-run")
# Each of their arguments is a command line.
RUNNERS = words("concurrently conc start-server-and-test")
# They restart or supervise `node FILE`.
WATCHERS = words("nodemon node-dev supervisor forever pm2 pm2-runtime pm2-dev")
TYPESCRIPT_LAUNCHERS = words("ts-node ts-node-esm ts-node-dev tsnd tsx esno esr vite-node jiti")
LAUNCHERS = WATCHERS | TYPESCRIPT_LAUNCHERS | {"babel-node"}

# A development server, and the command that builds the same project for production.
FRONT_ENDS = rows("""
    vite: vite build; react-scripts: react-scripts build; craco: craco build; ng: ng build; next: next build
    react-app-rewired: react-app-rewired build; vue-cli-service: vue-cli-service build; parcel: parcel build
    webpack: webpack; webpack-dev-server: webpack; astro: astro build; gatsby: gatsby build; nuxt: nuxt build
    nuxi: nuxi build; docusaurus: docusaurus build; vitepress: vitepress build; rsbuild: rsbuild build
    rspack: rspack build; ember: ember build; eleventy: eleventy; svelte-kit: vite build; quasar: quasar build
    remix: remix build; react-router: react-router build; umi: umi build
""")
# They can build server code and libraries too, as a command or through their API.
BUNDLERS = words("""
    webpack rollup rolldown esbuild tsup tsdown ncc @vercel/ncc browserify microbundle unbuild pkgroll bunchee rslib
    rspack parcel electron-vite wrangler nitro obuild tsdx
""")
# Programs that run the project inside themselves, and the modules that they supply.
HOSTS = words("electron electron-forge expo react-native")
HOST_MODULES = words("vscode atom bun k6 meteor pnpapi original-fs @ember @generated @theme @theme-original @site")
TEST_LIBRARIES = words("""
    @jest @playwright/test @testing-library @vue/test-utils @storybook ava chai cypress enzyme jest mocha msw nock
    sinon supertest tap tape vitest
""")
