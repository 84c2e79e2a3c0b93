package main

import "C"

import (
	"tansu/internal/sys"
	"tansu/internal/weak"
)

// lockAsKnown takes the lock for a call that deals in addresses, which only a known thread keeps alive and in place.
func lockAsKnown() {
	caller()
	gc.Lock()
}

//export tansu_adopt_thread
func tansu_adopt_thread() { caller() }

//export tansu_make_weak
func tansu_make_weak(p pointer) word {
	lockAsKnown()
	reference := gc.Weak.Make(&gc.Heap, p.addr())
	gc.Unlock()
	return word(reference)
}

//export tansu_clear_weak
func tansu_clear_weak(p pointer) {
	lockAsKnown()
	gc.Weak.Clear(&gc.Heap, gc.Heap.SlotAt(p.addr()).Start)
	gc.Unlock()
}

//export tansu_add_weak_table
func tansu_add_weak_table(object pointer) bool {
	gc.Lock()
	added := gc.WeakTables.Add(object.addr())
	gc.Unlock()
	return added
}

func lockTable(call string, object pointer) *weak.Table {
	lockAsKnown()
	table := gc.WeakTables.Find(object.addr())
	if table == nil {
		new(sys.Line).Message(call).Text("(").Addr(object.addr()).Text("): this is no weak table, or it has been collected").Fatal()
	}
	return table
}

//export tansu_weak_table_put
func tansu_weak_table_put(table, key, value pointer) C.int {
	done := gc.WeakTables.Put(lockTable("tansu_weak_table_put", table), key.addr(), value.addr())
	gc.Unlock()
	return cBool(done)
}

//export tansu_weak_table_get
func tansu_weak_table_get(table, key pointer) pointer {
	value := gc.WeakTables.Get(lockTable("tansu_weak_table_get", table), key.addr())
	gc.Unlock()
	return pointer(value)
}

//export tansu_weak_table_keys
func tansu_weak_table_keys(table, keys pointer, room size) (count size) {
	gc.WeakTables.Each(lockTable("tansu_weak_table_keys", table), func(key, _ sys.Addr) {
		if count < room {
			place := keys.addr().Plus(count.bytes() * sys.WordSize)
			place.Store(key)
			gc.NoteOwnWrite(place)
		}
		count++
	})
	gc.Unlock()
	return count
}
