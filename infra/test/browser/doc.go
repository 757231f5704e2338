// Package browser tests the console, the voting page and the embed script in
// headless Chromium, on the real handlers. `make test-browser` runs it.
package browser
