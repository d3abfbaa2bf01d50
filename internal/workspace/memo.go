package workspace

import (
	lru "github.com/hashicorp/golang-lru/v2"
)

const memoSize = 256

// memo holds answers that commit ids settle for good. Most looks find both
// branches where they were, and would ask git a dozen things again. It belongs
// to the process, since each look opens its Clone afresh.
type memo[Q comparable, A any] struct {
	answers *lru.Cache[Q, A]
	small   func(A) bool // the others are not worth their memory
}

func newMemo[Q comparable, A any](small func(A) bool) memo[Q, A] {
	answers, _ := lru.New[Q, A](memoSize) // which fails only for a size below 1
	return memo[Q, A]{answers, small}
}

// recall calls ask unless it has the answer. A failure may pass, so is never kept.
// The answer is shared: copy it before it leaves the package.
func (m memo[Q, A]) recall(question Q, ask func() (A, error)) (A, error) {
	if answer, ok := m.answers.Get(question); ok {
		return answer, nil
	}
	answer, err := ask()
	if err == nil && m.small(answer) {
		m.answers.Add(question, answer)
	}
	return answer, err
}
