// What "Try an example" fills in.

export const WITH_SAMPLES = {
  question: "When was the first Eddystone lighthouse lit?",
  answer:
    "Great question! The first Eddystone lighthouse was lit in 1709. " +
    "It was a wooden tower, built by Henry Winstanley.",
  samples: [
    "It was first lit in 1698. Henry Winstanley built the tower out of wood.",
    "Sure! Henry Winstanley's wooden tower was lit in 1698. Let me know if you'd like more.",
    "The first light on the Eddystone Rocks shone in 1698, from a wooden tower.",
    "I believe it was lit in 1696, by Henry Winstanley.",
    "That would be 1709. The tower was made of wood.",
  ],
  passages: [],
};

export const PASSAGES = [
  "The first Eddystone lighthouse was a wooden tower, built by Henry Winstanley. " +
    "It was lit in 1698, and a storm swept it away five years later.",
  "John Rudyerd designed the second lighthouse, which was finished in 1709.",
];
