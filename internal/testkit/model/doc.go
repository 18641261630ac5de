// Package model holds one test, which does random things to a server and compares all that it then
// says and sends with a simple model of what it promises.
//
//	go test ./internal/testkit/model                # a few seeds
//	go test ./internal/testkit/model -for 5m -v     # new seeds for five minutes
//	go test ./internal/testkit/model -seed 7 -v     # one seed, step by step
//
// With RINGBACK_TEST_DATABASE=postgres a seed has up to three nodes, and each request goes to any of them.
// A seed fixes what is drawn, but not how the server's goroutines interleave.
package model
