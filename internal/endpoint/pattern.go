package endpoint

import (
	"slices"
	"strings"
	"sync"
)

const (
	// A list longer than fewPatterns remembers its answers, for up to rememberedTypes event types.
	fewPatterns     = 4
	rememberedTypes = 256
)

// typePatterns are the event types that an endpoint asks for. A job's event is matched
// inside the writer, where trying hundreds of patterns for each endpoint would delay all accounts.
type typePatterns struct {
	patterns []string
	mu       sync.Mutex
	answers  map[string]bool
}

func (p *typePatterns) match(eventType string) bool {
	if len(p.patterns) <= fewPatterns {
		return matchesAny(p.patterns, eventType)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	answer, known := p.answers[eventType]
	if known {
		return answer
	}
	if p.answers == nil || len(p.answers) == rememberedTypes {
		p.answers = map[string]bool{}
	}
	answer = matchesAny(p.patterns, eventType)
	p.answers[eventType] = answer
	return answer
}

// matchesAny reports whether an event type fits one of the patterns. No patterns fit all.
func matchesAny(patterns []string, eventType string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return Matches(p, eventType) })
}

// Matches reports whether an event type fits a pattern, in which * is any text, dots included.
func Matches(pattern, text string) bool {
	literal, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, literal)
	for ok {
		literal, rest, wild = strings.Cut(rest, "*")
		if !wild {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
	}
	return false
}
