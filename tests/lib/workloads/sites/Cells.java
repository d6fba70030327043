// SPDX-License-Identifier: GPL-2.0-only
import java.io.FileOutputStream;
import java.io.IOException;

public class Cells {
	static void writeCell(FileOutputStream out, int cell) throws IOException {
		out.write(cell);
	}

	static void dumpStep(FileOutputStream out, int cells) throws IOException {
		for (int i = 0; i < cells; i++)
			writeCell(out, i);
	}

	public static void main(String[] arguments) throws IOException {
		try (FileOutputStream out = new FileOutputStream("results.dat")) {
			for (int step = 0; step < 1000; step++)
				dumpStep(out, 100);
		}
	}
}
