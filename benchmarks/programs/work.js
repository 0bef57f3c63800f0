function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
var words = {}, numbers = [], seed = 1, text = "";
for (var i = 0; i < 60000; i++) {
  seed = (seed * 1103515245 + 12345) % 2147483648;
  numbers.push(seed % 10007);
  var word = "w" + (seed % 997).toString(36);
  words[word] = (words[word] || 0) + 1;
  if (i < 3000) text += word + " ";
}
numbers.length = 8000;
numbers.sort(function (a, b) { return a - b; });
print(fibonacci(27), numbers[4000], JSON.stringify(words).length, text.replace(/w(\d+)([a-m])/g, "$2$1").length);
