package explorer

import (
	"embed"

	"dq/report/viewer"
)

//go:embed web/*.js web/*.css
var web embed.FS

// Folder is the explorer's part of a page.
func Folder() viewer.Folder { return viewer.Folder{Name: "explorer", Files: web} }
