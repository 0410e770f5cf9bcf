package main

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/s3scan/s3scan/"

// publicPackages reads each package that another module can import, for all platforms at once.
// Its ImportPath is relative to the module.
func publicPackages(t *testing.T) []*doc.Package {
	t.Helper()
	const top = "../.."
	var packages []*doc.Package
	err := filepath.WalkDir(top, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == top {
			return err
		}
		if name := entry.Name(); name == "internal" || name == "testdata" || name[0] == '.' {
			return fs.SkipDir
		}
		paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
		fset, files := token.NewFileSet(), make([]*ast.File, len(paths))
		for i, path := range paths {
			if files[i], err = parser.ParseFile(fset, path, nil, parser.ParseComments); err != nil {
				return err
			}
		}
		p, err := doc.NewFromFiles(fset, files, filepath.ToSlash(dir[len(top)+1:]))
		if err == nil && p.Name != "" && p.Name != "main" {
			packages = append(packages, p)
		}
		return err
	})
	if err != nil || len(packages) == 0 {
		t.Fatalf("found %d packages: %v", len(packages), err)
	}
	return packages
}

func TestEveryPublicPackageHasAnExampleThatRuns(t *testing.T) {
	for _, p := range publicPackages(t) {
		if !strings.HasPrefix(p.Doc, "Package "+p.Name+" ") {
			t.Errorf("%s has no package comment", p.ImportPath)
		}
		examples := p.Examples
		for _, f := range p.Funcs {
			examples = append(examples, f.Examples...)
		}
		if p.Name != "drivertest" && !slices.ContainsFunc(examples, func(e *doc.Example) bool { return e.Output != "" }) { // that one needs a testing.T
			t.Errorf("%s has no Example with an Output", p.ImportPath)
		}
	}
}

// A program pays only for what it imports.
func TestHeavyModulesAreLinkedOnlyWhereTheyAreUsed(t *testing.T) {
	fakes := []string{"bench/replay", "fakes3", "fakes3/servers", "fakes3/shapes"}
	parquet := []string{"pipeline/output/formats", "pipeline/output/parquet", "pipeline/saved/parquet", "pipeline/shard"}
	users := map[string][]string{
		"go.temporal.io/":                   nil,
		"gonum.org/":                        nil,
		"github.com/spf13/":                 nil,
		"github.com/parquet-go/":            parquet,
		"github.com/johannesboyne/gofakes3": fakes,
		"github.com/aws/": slices.Concat(fakes, parquet, []string{
			"lister/gcs", "lister/azure", "pipeline/describe",
			"lister", "lister/driver", "lister/driver/drivertest", "lister/local", "lister/s3conn", "pipeline", "pipeline/browse", "pipeline/checkpoint", "pipeline/describe", "pipeline/diff", "pipeline/du",
			"pipeline/hints", "pipeline/job", "pipeline/output", "pipeline/saved", "pipeline/state",
		}),
	}
	args := []string{"list", "-f", "{{.ImportPath}} {{.Deps}}"}
	for _, p := range publicPackages(t) {
		args = append(args, module+p.ImportPath)
	}
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		name, deps, _ := strings.Cut(strings.TrimPrefix(line, module), " ")
		for heavy, allowed := range users {
			if got, want := strings.Contains(deps, heavy), slices.Contains(allowed, name); got != want {
				t.Errorf("%s links %s: got %t, want %t", name, heavy, got, want)
			}
		}
	}
}

func TestTheCommandLinksNoCharts(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || strings.Contains(string(out), "gonum.org/") {
		t.Errorf("%v, with\n%s", err, out)
	}
}
