// This is CommonJS because the packages are outside the checkout, and only require looks in NODE_PATH.
const js = require("@eslint/js");
const globals = require("globals");

const node = ["**/*.test.js", "**/*.cjs", "**/*.mjs", "docs/examples/**/*.js"];

module.exports = [
  js.configs.recommended,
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
