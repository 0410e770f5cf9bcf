package main

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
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

// Every exported name is a promise, with its type, its value and its JSON tag.
func TestAPIListing(t *testing.T) {
	var got strings.Builder
	for _, p := range publicPackages(t) {
		lines := declarations(p.Funcs, p.Consts, p.Vars)
		for _, typ := range p.Types {
			lines = append(lines, typeLines(typ.Decl.Specs[0].(*ast.TypeSpec))...)
			lines = append(lines, declarations(slices.Concat(typ.Funcs, typ.Methods), typ.Consts, typ.Vars)...)
		}
		for _, line := range lines {
			fmt.Fprintf(&got, "%s: %s\n", p.ImportPath, line)
		}
	}
	checkListing(t, "testdata/api.txt", got.String())
}

func declarations(funcs []*doc.Func, consts, vars []*doc.Value) (lines []string) {
	for _, v := range slices.Concat(consts, vars) {
		lines = append(lines, valueLines(v.Decl)...)
	}
	for _, f := range funcs {
		name := f.Name
		if f.Recv != "" {
			name = "(" + f.Recv + ") " + name
		}
		lines = append(lines, "func "+name+strings.TrimPrefix(types.ExprString(f.Decl.Type), "func"))
	}
	return lines
}

func valueLines(decl *ast.GenDecl) (lines []string) {
	var typ string
	var values []ast.Expr
	for position, spec := range decl.Specs {
		s := spec.(*ast.ValueSpec)
		if s.Type != nil {
			typ, values = " "+types.ExprString(s.Type), s.Values
		} else if s.Values != nil {
			typ, values = "", s.Values
		}
		for i, name := range s.Names {
			line := fmt.Sprintf("%s %s%s", decl.Tok, name.Name, typ)
			if i < len(values) {
				line += " = " + strings.ReplaceAll(types.ExprString(values[i]), "iota", fmt.Sprint(position))
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func typeLines(spec *ast.TypeSpec) []string {
	head := "type " + spec.Name.Name + " "
	if spec.Assign.IsValid() {
		head += "= "
	}
	s, ok := spec.Type.(*ast.StructType)
	if !ok {
		return []string{head + types.ExprString(spec.Type)}
	}
	lines := []string{head + "struct"}
	for _, field := range s.Fields.List {
		typ := types.ExprString(field.Type)
		if field.Tag != nil {
			typ += " " + field.Tag.Value
		}
		if field.Names == nil {
			lines = append(lines, head+"struct, embedded "+typ)
		}
		for _, name := range field.Names {
			lines = append(lines, head+"struct, "+name.Name+" "+typ)
		}
	}
	return lines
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
		if !slices.ContainsFunc(examples, func(e *doc.Example) bool { return e.Output != "" }) {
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
		"github.com/spf13/":                 nil,
		"github.com/parquet-go/":            parquet,
		"github.com/johannesboyne/gofakes3": fakes,
		"github.com/aws/": slices.Concat(fakes, parquet, []string{
			"lister", "lister/s3conn", "pipeline", "pipeline/browse", "pipeline/checkpoint", "pipeline/diff", "pipeline/du",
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
