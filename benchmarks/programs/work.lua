-- Calls, tables, sorting, strings and closures.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local numbers, state = {}, 1
for i = 1, 200000 do state = (state * 1103515245 + 12345) % 2147483648; numbers[i] = state end
table.sort(numbers, function(a, b) return a > b end)
local words, counts = {}, {}
for i = 1, 200000 do words[i] = ("w%d"):format(numbers[i] % 5000) end
for word in table.concat(words, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
local sum = 0.0
for i = 1, 10000000 do sum = sum + (i % 7) * 0.5 end
print(fib(32), numbers[1000], counts.w17, sum)
