/* A library with roots in both of its data sections, for the programs to load. */
void *plugin_zeroed[100];
void *plugin_initialized[100] = {plugin_zeroed};
