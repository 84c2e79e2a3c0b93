/* Usage: cache SNAPSHOT */
#import <GCObject.h>
#include <tansu.h>

@interface Order : GCObject {
@public
  Order *next;
}
@end

@implementation Order
@end

Order *archive;

int main(int count, char **arguments) {
  for (int i = 0; i < 5000; i++) {
    Order *order = [Order new];
    order->next = archive;
    archive = order;
  }
  return tansu_snapshot(arguments[count - 1]);
}
