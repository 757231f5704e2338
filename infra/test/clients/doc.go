// Package examples runs the programs of docs/examples against `headcount dev`. Its tests need the build tag "tools",
// Node and a JDK.
package examples
