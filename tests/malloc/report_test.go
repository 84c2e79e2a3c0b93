package malloc_test

import "testing"

func freedAfterAll(t *testing.T, text string) int { return 0 }
