# Builds an inverted index and the sets of anagrams of a text, and answers queries.
use strict;
use warnings;
use Digest::MD5 qw(md5_hex);
use List::Util qw(sum0);

my (%postings, %anagrams);
while (my $line = <>) {
    my $column = 0;
    push @{ $postings{$_} }, [ $., $column++ ] for $line =~ /(\w+)/g;
}
push @{ $anagrams{ join '', sort split // } }, $_ for sort keys %postings;

my @common = (sort { @{ $postings{$b} } <=> @{ $postings{$a} } or $a cmp $b } keys %postings)[ 0 .. 39 ];
for my $word (@common) {
    my %lines = map { $_->[0] => 1 } @{ $postings{$word} };
    my $shared = sum0 map { scalar grep { $lines{ $_->[0] } } @{ $postings{$_} } } @common[ 0 .. 9 ];
    print "$word $shared\n";
}
print md5_hex(join "\n", map { "@{ $anagrams{$_} }" } sort keys %anagrams), "\n";
