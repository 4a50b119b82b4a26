"""What a provider's reply says, whole or streamed. No I/O."""
