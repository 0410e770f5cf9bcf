package prune

import "slices"

// TestsFile reports whether the filter tests one of the [FileColumns].
func (p *Plan) TestsFile(column string) bool {
	return p.root.where(func(n *node) bool { return n.kind == fileTest && n.column == column }) != nil
}

// TestsKey reports whether the filter tests this column, which is not one of the [FileColumns].
func (p *Plan) TestsKey(column string) bool { return slices.Contains(p.columns, column) }

// Idle reports whether the plan has no condition and no spec.
func (p *Plan) Idle() bool { return p.root == always && len(p.entries) == 0 && len(p.columns) == 0 }
