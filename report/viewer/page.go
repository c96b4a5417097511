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
	"html/template"
	"io"
	"io/fs"
	"path"
	"slices"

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
	// WithoutScripts is shown where scripts are forbidden.
	WithoutScripts template.HTML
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
	imports, err := json.Marshal(map[string]any{"imports": modules})
	if err != nil {
		return err
	}
	// Parsed here, so that no other command pays for it at start-up.
	return template.Must(template.New("page").Parse(pageHTML)).Execute(w, struct {
		Page
		Style   template.CSS
		Imports template.HTML
	}{p, template.CSS(style), template.HTML(`<script type="importmap">` + string(imports) + `</script>`)})
}
