/* An application loads an interface file, which makes objects and connects them. Those connected
 * from the file's owner live as long as it does. One that is connected to nothing is collected.
 *
 *     clang interface.m $(pkg-config --cflags --libs tansu-objc)
 *     ./a.out main.interface */
#import <GCObject.h>
#import <objc/objc-auto.h>
#import <stdio.h>
#import <string.h>

enum { MOST_OBJECTS = 32, NAME_SIZE = 32 };

@interface Part : GCObject {
@public
  __strong char *name;
}
@end

@implementation Part
- (void)finalize {
  printf("  finalized %s\n", name);
  [super finalize];
}
@end

@interface Button : Part {
  __weak id target;
}
@property(assign) __weak id target;
@end

@implementation Button
@synthesize target;
@end

@interface Window : Part {
  id content;
  __weak id delegate;
}
@property(retain) id content;
@property(assign) __weak id delegate;
@end

@implementation Window
@synthesize content, delegate;
@end

@interface Controller : Part
@end

@implementation Controller
@end

/* A singleton is a root, since a static variable holds it. */
@interface Application : Part {
  Window *window;
  Controller *controller;
}
@property(retain) Window *window;
@property(retain) Controller *controller;
+ (Application *)sharedApplication;
@end

@implementation Application
@synthesize window, controller;

+ (Application *)sharedApplication {
  static Application *shared;
  @synchronized(self) {
    if (shared == nil) {
      shared = [Application new];
      shared->name = "owner";
    }
  }
  return shared;
}
@end

/* It holds every object while the file is being read, and is garbage afterwards. */
@interface Loader : GCObject {
  Part *parts[MOST_OBJECTS];
  int count;
}
+ (BOOL)load:(FILE *)file owner:(Part *)owner;
@end

@implementation Loader

- (Part *)partNamed:(const char *)name {
  for (int i = 0; i < count; i++)
    if (strcmp(parts[i]->name, name) == 0)
      return parts[i];
  return nil;
}

- (BOOL)make:(const char *)name ofClass:(Class)class {
  if (![class isSubclassOfClass:[Part class]] || count == MOST_OBJECTS)
    return NO;
  Part *part = parts[count++] = [class new];
  part->name = GC_strdup(name);
  return YES;
}

- (BOOL)connect:(Part *)from by:(SEL)setter to:(Part *)to {
  if (to == nil || ![from respondsToSelector:setter])
    return NO;
  [from performSelector:setter withObject:to];
  return YES;
}

- (BOOL)obey:(const char *)line {
  char first[NAME_SIZE], second[NAME_SIZE], third[NAME_SIZE];
  if (sscanf(line, "make %31s %31s", first, second) == 2)
    return [self make:second ofClass:objc_lookUpClass(first)];
  if (sscanf(line, "connect %31s %31s %31s", first, second, third) == 3)
    return [self connect:[self partNamed:first] by:sel_getUid(second) to:[self partNamed:third]];
  return line[0] == '#' || line[0] == '\n';
}

+ (BOOL)load:(FILE *)file owner:(Part *)owner {
  Loader *loader = [Loader new];
  loader->parts[loader->count++] = owner;
  for (char line[256]; fgets(line, sizeof line, file) != NULL;) {
    if (![loader obey:line]) {
      fprintf(stderr, "cannot obey this line: %s", line);
      return NO;
    }
  }
  return YES;
}

@end

static const char *name_of(Part *part) {
  return part == nil ? "nil" : part->name;
}

/* The steps are functions of their own, so that main's frame holds no object. */

__attribute__((noinline)) static void describe(void) {
  Window *window = [Application sharedApplication].window;
  Button *button = window.content;
  printf("  window %s, delegate %s, button %s, target %s\n", name_of(window), name_of(window.delegate), name_of(button),
         name_of(button.target));
}

__attribute__((noinline)) static void close_window(void) {
  [Application sharedApplication].window = nil;
}

static void collect(const char *when) {
  puts(when);
  objc_clear_stack(0);
  objc_collect(OBJC_EXHAUSTIVE_COLLECTION);
  describe();
}

int main(int argc, char **argv) {
  const char *path = argc > 1 ? argv[1] : "main.interface";
  FILE *file = fopen(path, "r");
  if (file == NULL) {
    perror(path);
    return 1;
  }
  if (![Loader load:file owner:[Application sharedApplication]])
    return 1;
  fclose(file);

  collect("after loading:");
  close_window();
  collect("after closing the window:");
  return 0;
}
