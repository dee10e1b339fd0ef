import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['bin/', 'dist/', '**/node_modules/', '**/.work/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    // Playwright reads a test's fixtures from its first parameter, which is {} when there are none.
    rules: { 'no-empty-pattern': ['error', { allowObjectPatternsAsParameters: true }] },
  },
];
