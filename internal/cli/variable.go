package cli

import (
	"errors"
	"os"
	"strings"
)

func variable(flag string) string {
	return "RINGBACK_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readVariable returns a setting's variable without the line end or the spaces that env files and secret managers leave.
//
// The exceptions go by name and not by a tag, since several commands declare each of these flags and must read its variable alike.
func readVariable(flag string) (string, error) {
	raw := os.Getenv(variable(flag))
	value := strings.TrimSpace(raw)
	switch {
	case flag == "secret": // any text may be a signing secret
		return raw, nil
	case flag == "encryption-key": // quotes may be part of the key that the data is encrypted with
		return value, nil
	case flag == "data" && value != raw && value != "":
		// A folder of the untrimmed name may hold the data, and the other would look like a new installation.
		return "", errors.New("it begins or ends with a space or a line end; remove that, and rename the folder if it was made with it")
	case isQuoted(value):
		return "", errors.New("its quotes are part of its value, as in an env file of Docker; remove them")
	}
	return value, nil
}

func isQuoted(value string) bool {
	return len(value) >= 2 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0]
}
