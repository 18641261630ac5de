package dashboard

// Routes returns the patterns of all pages and actions that need a sign-in.
func Routes() (patterns []string) {
	for _, r := range new(dashboard).routes() {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}
