package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// otherPackages are those, besides the project's, that a page may use without importing them.
var otherPackages = []string{
	"context", "errors", "fmt", "io", "log", "log/slog", "os", "slices", "strings", "sync", "testing", "testing/synctest", "time",
	"github.com/aws/aws-sdk-go-v2/aws", "github.com/aws/aws-sdk-go-v2/service/s3", "golang.org/x/sync/errgroup",
}

// freeNames are what a block may use without declaring it.
const freeNames = `
var (
	ctx    context.Context
	t      *testing.T
	client *s3.Client
	scan   *pipeline.Scan
	server *fakes3.Server
)

func runYourJob(*s3.Client) {}
`

var (
	fenced     = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	quoted     = regexp.MustCompile("`[^`]+`")
	dottedName = regexp.MustCompile(`\b[A-Za-z]\w*(?:\.[A-Z]\w*)+`)
	// fileName tells a.GZ from a name in Go.
	fileName     = regexp.MustCompile(`^[a-z]\w*\.[A-Z0-9]+$`)
	declarations = regexp.MustCompile(`(?m)^func \(?\w`)
)

// A compiler checks the Go of a page against the checkout.
type compiler struct {
	importer types.Importer
	ours     []*types.Package
	named    map[string][]*types.Package // two of ours are called parquet
}

func newCompiler(t *testing.T) *compiler {
	t.Helper()
	paths := slices.Clone(otherPackages)
	for _, p := range publicPackages(t) {
		paths = append(paths, module+p.ImportPath)
	}
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[name] = file
	}
	c := &compiler{named: map[string][]*types.Package{}}
	c.importer = importer.ForCompiler(token.NewFileSet(), "gc", func(name string) (io.ReadCloser, error) { return os.Open(exports[name]) })
	for _, name := range paths {
		p, err := c.importer.Import(name)
		if err != nil {
			t.Fatal(err)
		}
		if c.named[p.Name()] = append(c.named[p.Name()], p); strings.HasPrefix(name, module) {
			c.ours = append(c.ours, p)
		}
	}
	return c
}

// check returns what is wrong with the blocks of Go in a page, and with the names that it quotes.
func (c *compiler) check(name, page string) error {
	var errs []error
	lineOf := func(offset int) int { return 1 + strings.Count(page[:offset], "\n") }
	for _, at := range fenced.FindAllStringSubmatchIndex(page, -1) {
		if page[at[2]:at[3]] == "go" {
			errs = append(errs, c.compile(page[at[4]:at[5]], fmt.Sprintf("\n//line %s:%d\n", name, lineOf(at[4]))))
		}
	}
	for _, code := range quoted.FindAllString(fenced.ReplaceAllString(page, ""), -1) {
		for _, dotted := range dottedName.FindAllString(code, -1) {
			if !c.exists(strings.Split(dotted, ".")) && !fileName.MatchString(dotted) {
				errs = append(errs, fmt.Errorf("%s: there is no %s", name, dotted))
			}
		}
	}
	return errors.Join(errs...)
}

// compile takes a whole file, declarations with a function among them, or the statements of a
// function that returns an error. The last two are given their imports and the free names.
func (c *compiler) compile(block, lineDirective string) error {
	source, whole := lineDirective+block, strings.Contains("\n"+block, "\npackage ")
	if !whole {
		if !declarations.MatchString(block) {
			source = "func _() error {" + source + "return nil\n}"
		}
		source = "package main\n" + c.imports(freeNames+block) + freeNames + source
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, 0)
	if err != nil {
		return err
	}
	var errs []error
	config := types.Config{Importer: c.importer, Error: func(err error) {
		// A variable may have a package's name.
		if whole || !strings.HasSuffix(err.Error(), "imported and not used") {
			errs = append(errs, err)
		}
	}}
	_, _ = config.Check("main", fset, []*ast.File{file}, nil) // errs has its error
	return errors.Join(errs...)
}

// imports returns a line for each package that has one of the names in code.
func (c *compiler) imports(code string) (lines string) {
	done := map[string]bool{}
	for _, dotted := range dottedName.FindAllString(code, -1) {
		parts := strings.Split(dotted, ".")
		for _, p := range c.named[parts[0]] {
			if !done[p.Name()] && p.Scope().Lookup(parts[1]) != nil {
				done[p.Name()], lines = true, lines+fmt.Sprintf("import %q\n", p.Path())
			}
		}
	}
	return lines
}

// exists looks for a name that begins with a package, with a type of any package of ours, or
// with a variable that is called after such a type, as in scan.Run.
func (c *compiler) exists(parts []string) bool {
	for _, p := range c.named[parts[0]] {
		if has(p.Scope().Lookup(parts[1]), parts[2:]) {
			return true
		}
	}
	typeName := strings.ToUpper(parts[0][:1]) + parts[0][1:]
	return slices.ContainsFunc(c.ours, func(p *types.Package) bool {
		o, isType := p.Scope().Lookup(typeName).(*types.TypeName)
		return isType && has(o, parts[1:])
	})
}

// has reports whether o exists, and has a chain of fields or methods.
func has(o types.Object, chain []string) bool {
	for ; o != nil && len(chain) > 0; chain = chain[1:] {
		o, _, _ = types.LookupFieldOrMethod(o.Type(), true, nil, chain[0])
	}
	return o != nil
}

// What the docs show is what the project promises.
func TestSweepGoInTheDocs(t *testing.T) {
	t.Parallel()
	c := newCompiler(t)
	for name, page := range pages(t) {
		if path.Base(name) == "CHANGELOG.md" { // it names what has gone
			continue
		}
		if err := c.check(path.Base(name), page); err != nil {
			t.Error(err)
		}
	}

	block := func(code string) string { return "Text.\n\n```go\n" + code + "\n```\n" }
	for page, want := range map[string]string{
		block("state := struct{ File int }{}\nfmt.Println(state.File)"): "",
		block("func job(c *s3.Client) { runYourJob(c) }"):               "",
		block("package main\nfunc main() {}"):                           "",
		block("package main\nfunc main() { fmt.Println() }"):            "page.md:5: undefined: fmt",
		block("\nserver.AddBucket(1, nil)"):                             "page.md:5: cannot use 1",
		block("fakes3.Gone()"):                                          "undefined: fakes3.Gone",
		block("_ = fakes3.Options{Gone: 1}"):                            "unknown field Gone",
		block("unused := 1"):                                            "not used",
		block("if {"):                                                   "page.md:4",
		"`fakes3.Server`, `Options.Faults.Reset`, `server.Listen(a)`":   "",
		"`errors.Is(err, fakes3.ErrGone)`":                              "no fakes3.ErrGone",
		"`Options.Faults.Gone`":                                         "no Options.Faults.Gone",
		"`server.Gone()`":                                               "no server.Gone",
		"`gone.Open`":                                                   "no gone.Open",
	} {
		if err := c.check("page.md", page); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", page, err, want)
		}
	}
}
