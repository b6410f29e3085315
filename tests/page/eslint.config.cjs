const { configs } = require("@eslint/js");

const sinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

module.exports = [
  { ignores: ["**/vendor/"] },
  configs.recommended,
  // tsc knows each scope's names.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
  {
    files: ["src/extras/page/**/*.js"],
    // These files share one scope.
    languageOptions: { sourceType: "script" },
    rules: {
      "no-unused-vars": ["error", { vars: "local" }],
      "prefer-const": "off",
      "no-restricted-properties": ["error", ...sinks.map((property) => ({ property }))],
      "no-restricted-syntax": ["error", "TemplateElement[value.raw=/innerHTML/i]"],
    },
  },
];
