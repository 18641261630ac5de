package dashboard

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

var (
	//go:embed assets/app.css
	styles string
	//go:embed assets/app.js
	script string
	//go:embed assets/submit.js
	submitScript string
	//go:embed assets/logo.svg
	ownLogo string
)

const svg = "image/svg+xml"

type asset struct {
	mediaType string
	content   []byte
	// version goes into its address, so that browsers may keep it for good.
	version string
}

func newAsset(mediaType, content string) asset {
	return asset{mediaType, []byte(content), fmt.Sprintf("%.6x", sha256.Sum256([]byte(content)))}
}

func loadAssets(p config.Portal) (map[string]asset, error) {
	logo := newAsset(svg, strings.ReplaceAll(ownLogo, "currentColor", p.Color))
	if p.Logo != "" {
		content, err := os.ReadFile(p.Logo)
		if err != nil {
			return nil, fmt.Errorf("--portal-logo: %w", err)
		}
		mediaType := http.DetectContentType(content)
		if strings.EqualFold(filepath.Ext(p.Logo), ".svg") {
			mediaType = svg
		}
		if !slices.Contains([]string{svg, "image/png", "image/jpeg", "image/webp"}, mediaType) {
			return nil, fmt.Errorf("--portal-logo: %s is not an SVG, PNG, JPEG or WebP image", p.Logo)
		}
		logo = newAsset(mediaType, string(content))
	}
	return map[string]asset{
		"app.css":   newAsset("text/css; charset=utf-8", ":root { --brand: "+p.Color+"; }\n"+styles),
		"app.js":    newAsset("text/javascript; charset=utf-8", script),
		"submit.js": newAsset("text/javascript; charset=utf-8", submitScript),
		"logo":      logo,
	}, nil
}

func (d *dashboard) assetURL(name string) string {
	return d.root + "/assets/" + name + "?v=" + d.assets[name].version
}

func (d *dashboard) serveAsset(c *httpio.Call) error {
	a, ok := d.assets[c.ID()]
	if !ok {
		return problem.NotFound("asset", c.ID())
	}
	keep := ""
	if c.URL.Query().Get("v") == a.version { // during an upgrade, another node may have named another
		keep = "public, max-age=31536000, immutable"
	}
	header := c.W.Header()
	header.Set("Cache-Control", cmp.Or(keep, "no-cache"))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox") // an SVG that is opened by itself runs no script
	c.Write(a.mediaType, http.StatusOK, a.content)
	return nil
}
