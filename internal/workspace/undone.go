package workspace

import (
	"context"
	"slices"
)

// Undone reports whether head has nothing left of commit's change: reverting it there
// would be clean, and change nothing. A rebase or squash that keeps the change, a later
// edit of the same lines and a commit that the Clone does not have all give false.
func (c *Clone) Undone(ctx context.Context, head, commit string) (bool, error) {
	if known, err := c.knows(ctx, commit); !known {
		return false, err // which is not remembered, as it may yet arrive
	}
	return undoings.recall(pair{c.dir, commit, head}, func() (bool, error) { return c.revertsToNothing(ctx, head, commit) })
}

var undoings = newMemo[pair](func(bool) int { return 1 })

func (c *Clone) revertsToNothing(ctx context.Context, head, commit string) (bool, error) {
	tree, err := c.treeOf(ctx, head)
	if err != nil {
		return false, err
	}
	// As children of commit, the two trees are merged with it as their base.
	// Their date is fixed, or each look would leave two more objects in the Clone.
	g := c.git.withEnv("GIT_AUTHOR_DATE=@0 +0000", "GIT_COMMITTER_DATE=@0 +0000")
	var sides [2]string
	for i, side := range []string{tree, commit + "^^{tree}"} {
		if sides[i], err = g.line(ctx, "commit-tree", "-m", "undone", "-p", commit, side); err != nil {
			return false, err
		}
	}
	reverted, err := c.merge(ctx, sides[0], sides[1])
	return err == nil && len(reverted.conflicts) == 0 && reverted.tree == tree, err
}

// Undoes reports whether it is commit that leaves an earlier one Undone.
func (c *Clone) Undoes(ctx context.Context, commit, earlier string) (bool, error) {
	if known, err := c.knows(ctx, earlier); !known {
		return false, err
	}
	d, err := c.readCommit(ctx, commit)
	if err != nil || len(d.parents) == 0 {
		return false, err
	}
	paths, err := c.git.fields(ctx, "show", "--format=", "--name-only", "--no-renames", "-z", commit, earlier, "--")
	if all := len(paths); err != nil || len(slices.Compact(slices.Sorted(slices.Values(paths)))) == all {
		return false, err // they have no file in common
	}
	if after, err := c.Undone(ctx, commit, earlier); !after {
		return false, err
	}
	before, err := c.Undone(ctx, d.parents[0], earlier)
	return !before && err == nil, err
}
