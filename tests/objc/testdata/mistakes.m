/* Makes the fatal mistake that its argument names. */
#import <GCObject.h>
#import <string.h>

@interface GCObject (Unwritten)
+ (void)missing;
- (void)missing;
@end

int main(int count, char **arguments) {
  const char *mistake = arguments[count - 1];
  if (strcmp(mistake, "instance") == 0)
    [[GCObject new] missing];
  if (strcmp(mistake, "class") == 0)
    [GCObject missing];
  if (strcmp(mistake, "throw") == 0)
    @throw @"problem";
}
