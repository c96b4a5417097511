// Package viewer is the part of a page that steps through a run. The report, the explorer
// and the playground share it.
//
// Go works out all that is shown, as a [Run] and a [Verdict]. The scripts in web/ only
// lay it out, and put whatever comes from a model or a link into text nodes.
package viewer

import (
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"dq/trace"
)

var (
	//go:embed web/*.js web/*.css
	web embed.FS
	//go:embed page.html
	pageHTML string
)

// A Folder holds JavaScript modules and style sheets. Other modules import its x.js as "dq/NAME/x.js".
type Folder struct {
	Name  string
	Files fs.FS
}

// A Page is one HTML file with all its scripts and styles inside it.
type Page struct {
	Title   string
	Folders []Folder // besides the viewer's own
	// Main is the module that builds the page.
	Main string
	// Data is given to the scripts as JSON.
	Data any
	// WithoutScripts is HTML, to be shown where scripts are forbidden.
	WithoutScripts string
	// Fetches lets the page load data and workers from where it came from. No page may reach anywhere else.
	Fetches bool
}

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	style, modules := trace.PageStyle(), map[string]string{}
	for _, folder := range slices.Concat([]Folder{{"viewer", web}}, p.Folders) {
		err := fs.WalkDir(folder.Files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(folder.Files, name)
			switch path.Ext(name) {
			case ".css":
				style += string(text)
			case ".js":
				modules[path.Join("dq", folder.Name, entry.Name())] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString(text)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	// JSON is safe inside a script element, since Marshal escapes each <.
	imports, importsErr := json.Marshal(map[string]any{"imports": modules})
	data, dataErr := json.Marshal(p.Data)
	if err := errors.Join(importsErr, dataErr); err != nil {
		return err
	}
	allowed := ""
	if p.Fetches {
		allowed = " 'wasm-unsafe-eval'; connect-src 'self'; worker-src 'self'"
	}
	// Not html/template, which keeps the linker from dropping any unused method: 5 MB of dq-check.
	_, err := strings.NewReplacer(
		"$TITLE", html.EscapeString(p.Title), "$ALLOWED", allowed, "$STYLE", style, "$IMPORTS", string(imports),
		"$WITHOUT_SCRIPTS", p.WithoutScripts, "$DATA", string(data), "$MAIN", p.Main,
	).WriteString(w, pageHTML)
	return err
}
