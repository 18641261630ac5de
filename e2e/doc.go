// Package e2e holds the tests that build the ringback binary and use it as an
// operator does: with real processes, signals, curl and pdftotext.
package e2e
