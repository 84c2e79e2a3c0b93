/* Builds and drops search trees of objects. It never calls libgc itself. */
#include <objc/runtime.h>
#include <stdio.h>

__attribute__((objc_root_class))
@interface Node {
    Class isa;
    long key;
    Node *left;
    long count;
    Node *right;
}
+ (Node *)withKey:(long)newKey;
- (void)add:(long)newKey;
- (long)checksumAtDepth:(long)depth;
@end

@implementation Node
+ (Node *)withKey:(long)newKey {
    Node *node = class_createInstance(self, 0);
    node->key = newKey;
    node->count = 1;
    return node;
}

- (void)add:(long)newKey {
    Node **child = newKey < key ? &left : &right;
    if (newKey == key)
        count++;
    else if (*child)
        [*child add:newKey];
    else
        *child = [Node withKey:newKey];
}

- (long)checksumAtDepth:(long)depth {
    return key * count * depth + [left checksumAtDepth:depth + 1] + [right checksumAtDepth:depth + 1];
}
@end

int main(void) {
    unsigned random = 1;
    for (int round = 0; round < 20; round++) {
        Node *root = [Node withKey:1 << 19];
        for (int i = 0; i < 100000; i++) {
            random = random * 1664525 + 1013904223;
            [root add:random >> 12];
        }
        printf("%ld\n", [root checksumAtDepth:1]);
    }
}
