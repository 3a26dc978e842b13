const field = document.getElementById("to-copy");
const button = document.getElementById("copy");

button.addEventListener("click", () => {
  field.select();
  // navigator.clipboard does not exist on a school's network without HTTPS.
  if (document.execCommand("copy")) button.textContent = button.dataset.done;
});
