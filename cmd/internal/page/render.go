package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
)

//go:embed assets
var assets embed.FS

// render writes the page. Its policy lets the browser run only the page's own script, and fetch nothing.
func (v *view) render(w io.Writer) error {
	layout, err := template.ParseFS(assets, "assets/page.html")
	if err != nil {
		return err
	}
	style, err := join("page.css")
	if err != nil {
		return err
	}
	script, err := join("common.js", "path.js", "treemap.js", "resident.js", "picture.js", "table.js", "map.js")
	if err != nil {
		return err
	}
	return layout.Execute(w, map[string]any{
		"Policy": fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", digest(style), digest(script)),
		"Style":  template.CSS(style),
		"Script": template.JS(script),
		"View":   v,
	})
}

func join(names ...string) (string, error) {
	var all strings.Builder
	for _, name := range names {
		text, err := assets.ReadFile("assets/" + name)
		if err != nil {
			return "", err
		}
		all.Write(text)
	}
	return all.String(), nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
