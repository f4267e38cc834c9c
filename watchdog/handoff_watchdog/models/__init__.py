"""Small local models, run by llama.cpp. Nothing is loaded until a model is first asked."""
