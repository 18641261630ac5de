package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Portal holds how the dashboard and the customers' portal look, and who may frame the portal.
type Portal struct {
	Name        string   `default:"Ringback" help:"Name at the top of every page."`
	Logo        string   `placeholder:"FILE" help:"An SVG, PNG, JPEG or WebP image beside that name."`
	Color       string   `default:"#4f46e5" help:"Colour of links and buttons."`
	FrameOrigin []string `placeholder:"ORIGIN" help:"A site that may show the portal in a frame, such as https://app.example.com. Repeatable."`
}

var (
	hexColor = regexp.MustCompile(`^#([0-9a-fA-F]{3}){1,2}$`)
	origin   = regexp.MustCompile(`^https?://((\*\.)?[A-Za-z0-9.-]+)(:\d+)?$`)
)

func (p *Portal) validate() error {
	p.Name = strings.TrimSpace(p.Name)
	if p.Name == "" {
		return errors.New("--portal-name: it is empty")
	}
	p.Color = "#" + strings.TrimPrefix(strings.TrimSpace(p.Color), "#")
	if !hexColor.MatchString(p.Color) {
		return fmt.Errorf("--portal-color: %q is not a colour such as #0f766e", p.Color)
	}
	for i, given := range p.FrameOrigin {
		p.FrameOrigin[i] = strings.TrimSuffix(strings.TrimSpace(given), "/")
		if !origin.MatchString(p.FrameOrigin[i]) {
			return fmt.Errorf("--portal-frame-origin: %q is not an origin such as https://app.example.com", given)
		}
	}
	return nil
}
