package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	gobuild "go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// switchVariable holds the number of the mutant that is switched on. Zero is none.
const switchVariable = "CTRLSIM_TEST_SOURCE_MUTANT"

// switches is the file that the mutated package gains.
const switches = `package %s

import (
	mutantcmp "cmp"
	mutantos "os"
	mutantstrconv "strconv"
)

var mutantOn, _ = mutantstrconv.Atoi(mutantos.Getenv(%q))

func mutantIs(id int) bool { return id == mutantOn }

func mutantLSS[T mutantcmp.Ordered](id int, a, b T) bool { return a < b || a == b && mutantIs(id) }
func mutantLEQ[T mutantcmp.Ordered](id int, a, b T) bool { return a < b || a == b && !mutantIs(id) }
func mutantGTR[T mutantcmp.Ordered](id int, a, b T) bool { return mutantLSS(id, b, a) }
func mutantGEQ[T mutantcmp.Ordered](id int, a, b T) bool { return mutantLEQ(id, b, a) }
`

// source is a package and all of its mutants.
type source struct {
	folder, name string
	positions    *token.FileSet
	texts        map[string][]byte
	edits        map[string][]edit
	mutants      []mutant
}

type mutant struct {
	id       int
	position token.Position
	// function is the one that it stands in, and change says what it does there.
	function, change string
}

func (m mutant) String() string {
	return fmt.Sprintf("%s:%d: %s", m.position.Filename, m.position.Line, m.change)
}

// edit puts text in the place of some bytes. Of those at one offset, the lower rank comes first.
type edit struct {
	offset, length, rank int
	text                 string
}

func read(folder string) (*source, error) {
	pkg, err := gobuild.ImportDir(folder, 0)
	if err != nil {
		return nil, err
	}
	s := &source{folder: folder, name: pkg.Name, positions: token.NewFileSet(), texts: map[string][]byte{}, edits: map[string][]edit{}}
	for _, name := range pkg.GoFiles {
		name = filepath.Join(folder, name)
		if s.texts[name], err = os.ReadFile(name); err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(s.positions, name, s.texts[name], parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			s.mutate(declaration)
		}
	}
	return s, nil
}

func (s *source) mutate(declaration ast.Decl) {
	function := ""
	if f, ok := declaration.(*ast.FuncDecl); ok {
		function = f.Name.Name
	}
	negate := func(condition ast.Expr) { s.wrap(condition, function, "negate", "(mutantIs(%d) != (", "))") }
	drop := func(statements []ast.Stmt) {
		for _, statement := range statements {
			if droppable(statement) {
				s.wrap(statement, function, "drop", "if !mutantIs(%d) { ", " }")
			}
		}
	}
	ast.Inspect(declaration, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.GenDecl:
			return n.Tok == token.VAR
		case *ast.IfStmt:
			negate(n.Cond)
		case *ast.SwitchStmt:
			for _, clause := range n.Body.List {
				if conditions := clause.(*ast.CaseClause).List; n.Tag == nil && len(conditions) > 0 {
					negate(conditions[0])
				}
			}
		case *ast.BlockStmt:
			drop(n.List)
		case *ast.CaseClause:
			drop(n.Body)
		case *ast.BinaryExpr:
			if name := comparisons[n.Op]; name != "" {
				s.wrap(n, function, "move the boundary of", "mutant"+name+"(%d, ", ")")
				at := s.positions.Position(n.OpPos)
				s.edits[at.Filename] = append(s.edits[at.Filename], edit{offset: at.Offset, length: len(n.Op.String()), text: ","})
			}
		}
		return true
	})
}

var comparisons = map[token.Token]string{token.LSS: "LSS", token.LEQ: "LEQ", token.GTR: "GTR", token.GEQ: "GEQ"}

// droppable leaves out a panic, which may end its function, and locks, which only the race detector can miss.
func droppable(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		return s.Tok != token.DEFINE
	case *ast.IncDecStmt:
		return true
	case *ast.ExprStmt:
		if call, ok := s.X.(*ast.CallExpr); ok {
			switch f := call.Fun.(type) {
			case *ast.Ident:
				return f.Name != "panic"
			case *ast.SelectorExpr:
				return !strings.HasSuffix(strings.ToLower(f.Sel.Name), "lock")
			}
		}
	}
	return false
}

// wrap adds a mutant that stands around a node. A node is wrapped before those inside it.
func (s *source) wrap(node ast.Node, function, verb, before, after string) {
	from, to := s.positions.Position(node.Pos()), s.positions.Position(node.End())
	firstLine, _, _ := strings.Cut(string(s.texts[from.Filename][from.Offset:to.Offset]), "\n")
	id := len(s.mutants) + 1
	s.mutants = append(s.mutants, mutant{id, from, function, verb + " `" + firstLine + "`"})
	s.edits[from.Filename] = append(s.edits[from.Filename],
		edit{offset: from.Offset, rank: id, text: fmt.Sprintf(before, id)}, edit{offset: to.Offset, rank: -id, text: after})
}

// switched returns the package's files with every mutant in them, by their paths.
func (s *source) switched() map[string][]byte {
	files := map[string][]byte{filepath.Join(s.folder, "mutant_switches.go"): fmt.Appendf(nil, switches, s.name, switchVariable)}
	for name, edits := range s.edits {
		slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.rank, b.rank)) })
		var text []byte
		done := 0
		for _, e := range edits {
			text, done = append(append(text, s.texts[name][done:e.offset]...), e.text...), e.offset+e.length
		}
		files[name] = append(text, s.texts[name][done:]...)
	}
	return files
}

// sample draws each mutant by what it is and not by its line, so that a change
// elsewhere in the package leaves most of the sample as it was.
func (s *source) sample(size, seed int) []mutant {
	draw := func(m mutant) []byte {
		sum := sha256.Sum256(fmt.Appendln(nil, seed, filepath.Base(m.position.Filename), m.function, m.change))
		return sum[:]
	}
	chosen := slices.SortedStableFunc(slices.Values(s.mutants), func(a, b mutant) int { return bytes.Compare(draw(a), draw(b)) })
	if size > 0 {
		chosen = chosen[:min(size, len(chosen))]
	}
	slices.SortFunc(chosen, func(a, b mutant) int { return a.id - b.id })
	return chosen
}
