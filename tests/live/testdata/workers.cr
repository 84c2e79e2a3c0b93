# Fibers on several threads allocate and sleep until standard input ends.
class Flag
  property set = false
end

ended = Flag.new
results = Channel(Bool).new
4.times do
  spawn do
    sound = true
    until ended.set
      words = Array.new(2000) { |i| i.to_s }
      sleep 2.milliseconds
      sound &&= words.each_with_index.all? { |word, i| word.to_i == i }
    end
    results.send sound
  end
end
puts "ready"
STDOUT.flush
STDIN.gets
ended.set = true
puts "passed" if Array.new(4) { results.receive }.all?
