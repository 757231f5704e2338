// infra/check-js.sh runs this from the root of the repository, to which the patterns are relative.
const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");

const node = ["**/*.test.[jt]s", "**/*.[cm]js", "infra/clients/**"];

module.exports = [
  { ignores: ["**/dist/", "**/openapi.d.ts", "infra/clients/typescript/src/api.ts"] },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts", "**/*.tsx"] })),
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "smart"],
      "max-len": ["error", { code: 120, ignoreUrls: true }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { ignores: node, languageOptions: { globals: globals.browser } },
  { files: node, languageOptions: { globals: globals.node } },
];
