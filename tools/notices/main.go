// Command notices prints the licences of all that is linked into the packages named,
// for an archive of their binaries.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	text, err := notices(os.Args[1:])
	if err == nil {
		_, err = os.Stdout.WriteString(text)
	}
	if err != nil {
		log.Fatal("notices: ", err)
	}
}

// A source is a module, or Go itself.
type source struct {
	dir string
	own bool // the main module, which has notices only for what it embeds
	// folders are those that hold linked code or embedded files, such as fonts.
	folders []string
}

func notices(packages []string) (string, error) {
	sources, err := linked(packages)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	out.WriteString("dq contains the software and fonts below, under these licences.\n")
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		s := sources[name]
		files, err := s.licences()
		if err != nil {
			return "", err
		}
		if len(files) == 0 && !s.own {
			return "", fmt.Errorf("%s has no licence file in %s", name, s.dir)
		}
		if strings.HasPrefix(name, "github.com/golang/freetype ") {
			// It offers two licences. We take the FreeType License, which asks for this sentence.
			out.WriteString("\nThis software is based in part on the work of the FreeType Team.\n")
			files = slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == "gpl.txt" })
		}
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(s.dir, file))
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&out, "\n==== %s: %s\n\n%s\n", name, file, bytes.TrimSpace(text))
		}
	}
	return out.String(), nil
}

// linked returns the sources of the packages and of all that they import, by name and version.
func linked(packages []string) (map[string]*source, error) {
	list := exec.Command("go", append([]string{"list", "-deps", "-json=Dir,Root,Module,EmbedFiles"}, packages...)...)
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		return nil, err
	}
	sources := map[string]*source{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p struct {
			Dir, Root  string
			EmbedFiles []string
			Module     *struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module == nil {
			sources["Go"] = &source{dir: p.Root, folders: []string{p.Root}}
			continue
		}
		name := strings.TrimSpace(p.Module.Path + " " + p.Module.Version)
		if sources[name] == nil {
			sources[name] = &source{dir: p.Module.Dir, own: p.Module.Main}
		}
		s := sources[name]
		s.folders = append(s.folders, p.Dir)
		for _, file := range p.EmbedFiles {
			s.folders = append(s.folders, filepath.Dir(filepath.Join(p.Dir, file)))
		}
	}
	return sources, nil
}

var licenceName = regexp.MustCompile(`(?i)licen[sc]e|^(copying|notice|patents|ofl)`)

// licences returns the licence files in the source's folders and those above them, as paths from its top.
func (s *source) licences() ([]string, error) {
	tree, found := os.DirFS(s.dir), map[string]bool{}
	collect := func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".go" {
			found[path] = true
		}
		return err
	}
	for _, folder := range s.folders {
		for ; strings.HasPrefix(folder, s.dir); folder = filepath.Dir(folder) {
			entries, err := os.ReadDir(folder)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if !licenceName.MatchString(entry.Name()) {
					continue
				}
				// It may be a folder of licences.
				path := filepath.ToSlash(filepath.Join(folder, entry.Name())[len(s.dir)+1:])
				if err := fs.WalkDir(tree, path, collect); err != nil {
					return nil, err
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}
