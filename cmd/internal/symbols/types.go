package symbols

import (
	"debug/dwarf"
	"encoding/binary"

	"tansu/cmd/internal/snapshot"
)

// NumberAt returns the type of a global's word, if the module's debugging information is at hand
// and says that the word is a number and no pointer.
func (t *Table) NumberAt(word snapshot.Address) (typeName string, isNumber bool) {
	variable, found := t.Symbol(word)
	module := t.Module(word)
	if !found || module == nil {
		return "", false
	}
	file, tried := t.opened[module]
	if !tried {
		if file, _ = openModule(t.snapshot, module, "", true); file != nil {
			file.dwarf()
			file.close()
		}
		t.opened[module] = file
	}
	if file == nil {
		return "", false
	}
	return numberIn(file.source.typeAt(variable.Start-module.Bias), int64(word-variable.Start))
}

func (s *source) typeAt(start snapshot.Address) dwarf.Type {
	if s.data == nil {
		return nil
	}
	if s.variables == nil {
		s.loadVariables()
	}
	offset, ok := s.inherited(s.variables[start], dwarf.AttrType).(dwarf.Offset)
	if !ok {
		return nil
	}
	declared, _ := s.data.Type(offset)
	return declared
}

func (s *source) loadVariables() {
	const opAddress = 3 // DW_OP_addr
	s.variables = map[snapshot.Address]*dwarf.Entry{}
	for reader := s.data.Reader(); ; {
		entry, _ := reader.Next()
		if entry == nil {
			return
		}
		if location, _ := entry.Val(dwarf.AttrLocation).([]byte); entry.Tag == dwarf.TagVariable && len(location) == 9 && location[0] == opAddress {
			s.variables[snapshot.Address(binary.LittleEndian.Uint64(location[1:]))] = entry
		}
	}
}

// numberIn finds the scalar at an offset in a type. A union may hold anything.
func numberIn(declared dwarf.Type, offset int64) (typeName string, isNumber bool) {
	const mostDepth = 64 // broken DWARF may go round in a circle
	for range mostDepth {
		switch outer := declared.(type) {
		case *dwarf.TypedefType:
			declared = outer.Type
		case *dwarf.QualType:
			declared = outer.Type
		case *dwarf.ArrayType:
			declared, offset = outer.Type, offset%max(outer.Type.Size(), 1)
		case *dwarf.StructType:
			declared, offset = fieldAt(outer, offset)
		case *dwarf.IntType, *dwarf.UintType, *dwarf.CharType, *dwarf.UcharType, *dwarf.FloatType, *dwarf.BoolType:
			return declared.String(), true
		default:
			return "", false
		}
	}
	return "", false
}

func fieldAt(structure *dwarf.StructType, offset int64) (dwarf.Type, int64) {
	for _, field := range structure.Field {
		if inside := offset - field.ByteOffset; structure.Kind != "union" && field.BitSize == 0 && inside >= 0 && inside < field.Type.Size() {
			return field.Type, inside
		}
	}
	return nil, 0
}
