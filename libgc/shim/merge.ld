/* Merges Go and the shim into one object. */
SECTIONS {
    /* The constructor that would start Go's runtime. */
    /DISCARD/ : { *go.o(.init_array) }

    /* The collector's data must not be a root, even where it shares a segment with the program's.
       The exported variables are in here too, and hold no pointer to an object. */
    .data : {
        tansu_data_start = .;
        *(.data .data.rel .data.rel.local .go.* .noptrdata)
        tansu_data_end = .;
    }
    .bss : {
        tansu_bss_start = .;
        *(.bss .noptrbss COMMON)
        tansu_bss_end = .;
    }
}
