package symbols

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

// A name of a few bytes can demangle to a huge one. The limit is a power of two.
var demangling = []demangle.Option{demangle.NoParams, demangle.MaxLength(12)}

var (
	// What compilers and linkers add to a name: a copy's number, a part of a function, a version.
	suffixes = regexp.MustCompile(`^(\w+)(\.(\d+|cold|part|isra|constprop|lto_priv|llvm|localalias))*(@.*)?$`)
	// Free Pascal writes [SORT_$][P$]UNIT[$_$OWNER_$_]_$$_NAME[$TYPES].
	pascalName = regexp.MustCompile(`^(?:[A-Z]+_\$)?(?:P\$)?([\w.]+?)(?:\$_\$(.*?))?_\$\$_(\$?\w+)`)
	// GCC writes an Objective-C method as _i_Class_Category_selector, with _ for each colon.
	methodName = regexp.MustCompile(`^_([ic])_([A-Za-z0-9]+)_[A-Za-z0-9]*_(\w+)$`)
)

// readable turns a symbol into the name that the source has.
func readable(symbol string) string {
	if parts := pascalName.FindStringSubmatch(symbol); parts != nil {
		names := []string{parts[1]}
		for owner := range strings.SplitSeq(parts[2], "_$_") {
			if owner, _, _ = strings.Cut(owner, "$"); owner != "" {
				names = append(names, owner)
			}
		}
		name := strings.TrimPrefix(parts[3], "$")
		if classVariable, found := strings.CutPrefix(name, "_static_"); found {
			name = strings.ToUpper(strings.Replace(classVariable, "_", ".", 1))
		}
		return strings.Join(append(names, name), ".")
	}
	symbol = suffixes.ReplaceAllString(symbol, "$1")
	if parts := methodName.FindStringSubmatch(symbol); parts != nil {
		sign := map[string]string{"i": "-", "c": "+"}[parts[1]]
		return sign + "[" + parts[2] + " " + strings.ReplaceAll(parts[3], "_", ":") + "]"
	}
	// Crystal starts its functions' names with a star.
	return strings.TrimPrefix(demangle.Filter(symbol, demangling...), "*")
}

// ClassName is a class's name as the source has it.
func ClassName(class snapshot.Class) string {
	if class.Language == format.CPlusPlus {
		// GCC marks the type_info name of a class with internal linkage by a star.
		name, err := demangle.ToString("_ZTS"+strings.TrimPrefix(class.Name, "*"), demangling...)
		if err == nil {
			return strings.TrimPrefix(name, "typeinfo name for ")
		}
	}
	return class.Name
}
