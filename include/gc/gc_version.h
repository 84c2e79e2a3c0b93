/* The version of Boehm's interface that these headers provide. Tansu's own
 * version comes from tansu_version() in tansu.h. */
#ifndef GC_VERSION_H
#define GC_VERSION_H

/* Build scripts search this file for these three lines. */
#define GC_TMP_VERSION_MAJOR 8
#define GC_TMP_VERSION_MINOR 2
#define GC_TMP_VERSION_MICRO 12

#ifndef GC_VERSION_MAJOR
#define GC_VERSION_MAJOR GC_TMP_VERSION_MAJOR
#define GC_VERSION_MINOR GC_TMP_VERSION_MINOR
#define GC_VERSION_MICRO GC_TMP_VERSION_MICRO
#endif

#endif
