package main

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"strings"
)

// The test adds a file for each folder, which fills this in.
var verifiers = map[string]func(string, http.Header, []byte) bool{}

func main() {
	trials, _ := os.ReadFile("trials.txt")
	for _, line := range strings.Fields(string(trials)) {
		fields, header := strings.Split(line, ","), http.Header{}
		for i := 1; i < len(fields); i++ {
			text, _ := hex.DecodeString(fields[i])
			fields[i] = string(text)
		}
		for i := 3; i < len(fields); i += 2 {
			header.Set(fields[i], fields[i+1])
		}
		fmt.Println(verifiers[fields[0]](fields[1], header, []byte(fields[2])))
	}
}
